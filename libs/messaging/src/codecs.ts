/** Lets kafkajs read whatever other producers send, within limits. Flintwheel itself compresses nothing. */
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { CompressionCodecs, CompressionTypes } from 'kafkajs';
import fetchVersions from 'kafkajs/src/protocol/requests/fetch';
import fetchResponse from 'kafkajs/src/protocol/requests/fetch/v11/response';
import { type FetchedPartition, hideAborted } from './fetch/aborted';
import { decodeFetchReply } from './fetch/reply';
import { unpack } from './fetch/unpack';

export { UNREADABLE_HEADER, UNREADABLE_REASON } from './fetch/batches';

const fetchProtocol = fetchVersions.protocol;

/** For every version of the request, as brokers have had transactions since version 4. */
const fetchCommitted: typeof fetchProtocol = (version) => (options) => {
  const { response, ...protocol } = fetchProtocol(version)(options);
  const parse = (reply: object) => {
    const { responses } = reply as { responses: { partitions: FetchedPartition[] }[] };
    for (const { partitions } of responses) partitions.forEach(hideAborted);
    return response.parse(reply);
  };
  return { ...protocol, response: { ...response, parse } };
};

export function registerCodecs(): void {
  fetchVersions.protocol = fetchCommitted;
  fetchResponse.decode = decodeFetchReply;
  // kafkajs's own reader is left with old brokers and old message formats.
  const { GZIP, Snappy, LZ4, ZSTD } = CompressionTypes;
  for (const codec of [Snappy, LZ4, ZSTD] as const)
    CompressionCodecs[codec] = () => ({ decompress: (packed: Buffer) => unpack(codec, packed) });
  CompressionCodecs[GZIP] = () => ({
    // The table is the whole process's, and kafkajs could write gzip before.
    compress: ({ buffer }: { buffer: Buffer }) => promisify(gzip)(buffer),
    decompress: (packed: Buffer) => unpack(GZIP, packed),
  });
}
