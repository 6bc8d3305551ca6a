// Another user of the machine, who talks to servers that a test has started.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const STRANGER = { uid: 54_321, gid: 54_321 };

/** Only root can act as another user. */
export const testAsRoot = process.getuid?.() === 0 ? test : test.skip;

const EXCHANGE = `
import socket, sys
with socket.create_connection(("127.0.0.1", int(sys.argv[1])), timeout=120) as server:
    try:
        server.sendall(bytes.fromhex(sys.argv[2]))
        sys.stdout.buffer.write(server.recv(4096))
    except ConnectionError:
        pass`;

export async function runAs(who: 'owner' | 'stranger', command: string, ...args: string[]): Promise<string> {
  const options = {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin:/usr/local/bin' },
    ...(who === 'stranger' && STRANGER),
  };
  return (await promisify(execFile)(command, args, options)).stdout;
}

/** The start of the server's reply, which is empty if it hangs up. */
export const replyTo = (who: 'owner' | 'stranger', port: number | string, request: Buffer | string) =>
  runAs(who, 'python3', '-c', EXCHANGE, String(port), Buffer.from(request).toString('hex'));

export const httpGet = (path: string): string => `GET ${path} HTTP/1.0\r\n\r\n`;
