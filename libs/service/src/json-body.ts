import { isUtf8 } from 'node:buffer';
import express from 'express';
import { Refusal } from './refusal';

const MAX_BYTES = 16 * 2 ** 20;
const MAX_VALUES = 200_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT] = Buffer.from('"\\,[{');

/** Parsing and validating cost far more for a value than for a byte. */
function refuseTooManyValues(body: Buffer): void {
  for (let at = 0, values = 0, isInText = false; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) isInText = !isInText;
    else if (isInText) at += Number(byte === BACKSLASH);
    else if ((byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) && ++values > MAX_VALUES)
      throw new Refusal('too-large', 'The body has more than 200,000 JSON values. Send it in parts.');
  }
}

function verify(_request: unknown, _response: unknown, body: Buffer, charset: string): void {
  refuseTooManyValues(body);
  // The parser would put U+FFFD for each wrong byte, and that would reach tables.
  if (charset === 'utf-8' && !isUtf8(body))
    throw new Refusal('invalid', 'The body is not in UTF-8. Send it as UTF-8.');
}

/** Whatever the content type, since `curl -d` sends JSON as a form. */
export const jsonReader = (limit = MAX_BYTES) => express.json({ type: () => true, limit, verify });
