import { once } from 'node:events';
import { createServer } from 'node:http';

/** A server on loopback that keeps each call, for the test to answer. */
export async function startWebServer() {
  const calls = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = Buffer.concat(await request.toArray()).toString();
    const call = {
      method,
      url,
      headers,
      body,
      isClosed: false,
      answer: (reply = '', status = 200) => void response.writeHead(status).end(reply),
    };
    response.on('close', () => (call.isClosed = true));
    calls.push(call);
    web.onCall(call);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const web = {
    url: `http://127.0.0.1:${server.address().port}`,
    calls,
    onCall: (_call) => undefined,
    close: () => server.close().closeAllConnections(),
  };
  return web;
}
