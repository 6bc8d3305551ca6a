import { connect, isIP, type Socket } from 'node:net';
import { connect as connectWithTls } from 'node:tls';
import { TBinaryProtocol, TBufferedTransport, TFramedTransport, Thrift, type TProtocol } from 'thrift';
import { Client } from './generated/Hive';
import { readLockRows } from './lock-rows';
import { MessageReader } from './message-reader';

export interface Address {
  host: string;
  port: number;
}

export interface Tls {
  /** In place of the system's authorities. */
  ca?: Buffer;
}

export type Request<Reply> = (hive: Client) => Promise<Reply>;

/** The part of the generated client that takes replies, which its typings lack. */
type Receiver = { _reqs: Record<number, (error: null, reply: unknown) => void> } & Record<
  `recv_${string}`,
  (input: TProtocol, type: Thrift.MessageType, id: number) => void
>;

/**
 * One socket, for one call at a time. Thrift's own client leaves a call pending for ever when the server
 * hangs, dies or closes the socket; this one rejects it.
 */
export class HiveConnection {
  private readonly socket: Socket;
  private readonly client: Client;
  private reader = new MessageReader();
  private deadline?: NodeJS.Timeout;
  private rejectCall?: (error: Error) => void;

  constructor({ host, port }: Address, tls: Tls | undefined) {
    this.socket = tls
      ? connectWithTls({ host, port, ca: tls.ca, servername: isIP(host) ? undefined : host })
      : connect({ host, port });
    this.socket.setNoDelay();
    this.socket.on(
      'data',
      (chunk: Buffer) => void this.receive(chunk).catch((error: Error) => this.fail(error)),
    );
    this.socket.on('error', (error) => this.fail(error));
    this.socket.on('close', () => this.fail(new Error('it closed the connection')));
    const output = new TBufferedTransport(undefined, (request) => request && this.socket.write(request));
    this.client = new Client(output, TBinaryProtocol);
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  async call<Reply>(request: Request<Reply>, deadlineMs: number): Promise<Reply> {
    this.deadline = setTimeout(() => this.fail(new Error(`no answer in ${deadlineMs} ms`)), deadlineMs);
    try {
      return await new Promise((resolve, reject) => {
        this.rejectCall = reject;
        request(this.client).then(resolve, reject);
      });
    } finally {
      clearTimeout(this.deadline);
    }
  }

  close(): void {
    this.socket.destroy();
  }

  private async receive(chunk: Buffer): Promise<void> {
    const message = this.reader.add(chunk);
    if (!message) return;
    this.reader = new MessageReader();
    const input = new TBinaryProtocol(new TFramedTransport(message));
    const { fname, mtype, rseqid } = input.readMessageBegin();
    const receiver = this.client as unknown as Receiver;
    const waiting = receiver._reqs;
    const read = receiver[`recv_${fname}`];
    const answer = waiting[rseqid];
    if (!answer || !read) throw new Error('it answered a call that was not made');
    // The time that the reading takes is not the metastore's.
    clearTimeout(this.deadline);
    if (fname !== 'show_locks' || mtype !== Thrift.MessageType.REPLY)
      return read.call(receiver, input, mtype, rseqid);
    delete waiting[rseqid];
    answer(null, await readLockRows(input));
  }

  private fail(error: Error): void {
    this.rejectCall?.(error);
    this.close();
  }
}
