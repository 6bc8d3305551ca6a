/** Asks a broker for a topic's id. That takes version 10 of the Metadata request, and kafkajs ends at 6. */
import type { Broker } from 'kafkajs';
import Decoder from 'kafkajs/src/protocol/decoder';
import Encoder from 'kafkajs/src/protocol/encoder';
import { createErrorFromCode } from 'kafkajs/src/protocol/error';

const METADATA = { apiKey: 3, apiName: 'Metadata', apiVersion: 10 };
const NO_ID = Buffer.alloc(16);
const NO_TAGS = 0;

interface BrokerInternals {
  versions: Record<number, { maxVersion: number } | undefined>;
  connectionPool: { send(protocol: { request: object; response: object }): Promise<string> };
}

function encodeRequest(topic: string): Encoder {
  const wanted = new Encoder().writeBuffer(NO_ID).writeUVarIntString(topic).writeUVarInt(NO_TAGS);
  return (
    new Encoder()
      // The end of the header, which kafkajs writes in its older form.
      .writeUVarInt(NO_TAGS)
      .writeUVarIntArray([wanted])
      // Neither create the topic, nor list what is allowed on the cluster or on it.
      .writeBuffer(Buffer.alloc(3))
      .writeUVarInt(NO_TAGS)
  );
}

function decodeReply(reply: Buffer): string {
  const decoder = new Decoder(reply);
  const skipText = () => decoder.forward(Math.max(0, decoder.readUVarInt() - 1));
  const skipTags = () => {
    for (let tags = decoder.readUVarInt(); tags > 0; tags--) {
      decoder.readUVarInt();
      decoder.forward(decoder.readUVarInt());
    }
  };
  skipTags();
  decoder.readInt32(); // The time of throttling.
  for (let brokers = decoder.readUVarInt() - 1; brokers > 0; brokers--) {
    decoder.readInt32(); // Its id, host, port and rack.
    skipText();
    decoder.readInt32();
    skipText();
    skipTags();
  }
  skipText(); // The cluster's id, the controller's, and the number of topics.
  decoder.readInt32();
  decoder.readUVarInt();
  const errorCode = decoder.readInt16();
  if (errorCode !== 0) throw createErrorFromCode(errorCode);
  skipText();
  const id = reply.subarray(decoder.offset, decoder.offset + NO_ID.length);
  return id.equals(NO_ID) ? '' : id.toString('base64url');
}

/** As Kafka's own tools show it. Empty before Kafka 2.8, whose topics have none. */
export async function fetchTopicId(broker: Broker, topic: string): Promise<string> {
  const { versions, connectionPool } = broker as Broker & BrokerInternals;
  if ((versions[METADATA.apiKey]?.maxVersion ?? 0) < METADATA.apiVersion) return '';
  return connectionPool.send({
    request: { ...METADATA, encode: () => encodeRequest(topic) },
    response: { decode: (reply: Buffer) => reply, parse: decodeReply },
  });
}
