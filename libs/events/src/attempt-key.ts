/**
 * An attempt's token is `fwa_BADGE.PRIVATE`. Its second part is a P-256 key, since Java 8 has no Ed25519.
 * The badge ends in the public key, and is no secret: a signature carries it, so that whoever checks one
 * needs nothing that could make one.
 */
import { createECDH, ECDH, sign, verify } from 'node:crypto';

const CURVE = 'prime256v1';
const PUBLIC_KEY_BYTES = 33;
const TOKEN = /^fwa_([\w-]+)\.([0-9a-f]{64})$/;

/** `seal` is Flintwheel's word that the key is an attempt's. */
export interface Badge {
  seal: Buffer;
  publicKey: Buffer;
}

function readBadge(text: string): Badge {
  const bytes = Buffer.from(text, 'base64url');
  return { seal: bytes.subarray(0, -PUBLIC_KEY_BYTES), publicKey: bytes.subarray(-PUBLIC_KEY_BYTES) };
}

function asJwk(publicKey: Buffer, privateHex?: string) {
  const point = ECDH.convertKey(publicKey, CURVE) as Buffer;
  const [x, y] = [point.toString('base64url', 1, 33), point.toString('base64url', 33)];
  const d = privateHex && Buffer.from(privateHex, 'hex').toString('base64url');
  return { format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y, d } } as const;
}

export async function newAttemptToken(seal: (publicKey: Buffer) => Promise<Buffer>): Promise<string> {
  const pair = createECDH(CURVE);
  pair.generateKeys();
  const publicKey = Buffer.from(pair.getPublicKey('hex', 'compressed'), 'hex');
  const badge = Buffer.concat([await seal(publicKey), publicKey]).toString('base64url');
  return `fwa_${badge}.${pair.getPrivateKey('hex').padStart(64, '0')}`;
}

/** Undefined unless the token holds the private key of its badge. */
export function badgeOfToken(token: string): Badge | undefined {
  const [, text, privateHex] = TOKEN.exec(token) ?? [];
  if (!text || !privateHex) return undefined;
  const badge = readBadge(text);
  const pair = createECDH(CURVE);
  try {
    pair.setPrivateKey(privateHex, 'hex');
  } catch {
    return undefined;
  }
  return pair.getPublicKey('hex', 'compressed') === badge.publicKey.toString('hex') ? badge : undefined;
}

/** `BADGE.SIGNATURE`, as the job kit makes it. Undefined for a token of another form. */
export function signWithToken(token: string, text: string): string | undefined {
  const [, badge, privateHex] = TOKEN.exec(token) ?? [];
  if (!badge) return undefined;
  const signature = sign('sha256', Buffer.from(text), asJwk(readBadge(badge).publicKey, privateHex));
  return `${badge}.${signature.toString('base64url')}`;
}

/** Undefined unless the key of that badge has signed the text. */
export function badgeOfSignature(signature: string, text: string): Badge | undefined {
  const [badgeText = '', signed = ''] = signature.split('.', 2);
  const badge = readBadge(badgeText);
  try {
    const key = asJwk(badge.publicKey);
    return verify('sha256', Buffer.from(text), key, Buffer.from(signed, 'base64url')) ? badge : undefined;
  } catch {
    // It is no point of the curve.
    return undefined;
  }
}
