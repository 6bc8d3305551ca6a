/** The connection under a call: where it may not lead, and whether anything can have been sent on it. */
import { lookup } from 'node:dns';
import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { BlockList, isIP, isIPv6, type LookupFunction } from 'node:net';

/** Where clouds hand out the machine's own credentials, which a job would show to every viewer as its output. */
export const METADATA_ADDRESSES = new BlockList();
METADATA_ADDRESSES.addSubnet('169.254.0.0', 16);
METADATA_ADDRESSES.addAddress('100.100.100.200');
METADATA_ADDRESSES.addSubnet('fe80::', 10, 'ipv6');
METADATA_ADDRESSES.addSubnet('fd00:ec2::', 32, 'ipv6');
METADATA_ADDRESSES.addAddress('fd20:ce::254', 'ipv6');

export class Connection {
  hasOpened = false;

  constructor(private readonly barred: BlockList) {}

  /** Undefined for a name, and for an address that may be called. */
  refusalOf(host: string): Error | undefined {
    const address = host.replace(/^\[|\]$/g, '');
    if (!isIP(address) || !this.barred.check(address, isIPv6(address) ? 'ipv6' : 'ipv4')) return undefined;
    return new Error(`${address} is a link-local or cloud metadata address, which no job may call`);
  }

  /** As axios calls it. Each request has a socket of its own, since a reused one that breaks would be a doubt. */
  readonly request = (options: RequestOptions, onReply: (reply: IncomingMessage) => void): ClientRequest => {
    const isTls = options.protocol === 'https:';
    const request = (isTls ? https : http).request(
      { ...options, agent: options.agent ?? false, lookup: this.lookUp },
      onReply,
    );
    return request.once('socket', (socket) => {
      // A proxy's tunnel is open by the time that it is handed over.
      if (!socket.connecting) this.hasOpened = true;
      socket.once(isTls ? 'secureConnect' : 'connect', () => (this.hasOpened = true));
    });
  };

  private readonly lookUp: LookupFunction = (name, options, done) =>
    lookup(name, options, (error, found, family) => {
      const addresses = error
        ? []
        : typeof found === 'string'
          ? [found]
          : found.map(({ address }) => address);
      done(error ?? addresses.map((address) => this.refusalOf(address)).find(Boolean) ?? null, found, family);
    });
}
