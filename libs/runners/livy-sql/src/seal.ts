// Livy shows a session's statements to its other users. What is sealed to a context's key, only that
// context's driver can read: see runtime/flintwheel_runtime/sealing.py.
import {
  createCipheriv,
  createHash,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  randomBytes,
} from 'node:crypto';
import type { Sealed } from './protocol';

const SPKI = { type: 'spki', format: 'der' } as const;

/** ECDH on P-256 with a key pair for this message alone, then AES-GCM. Every Java since 8 has both. */
export function seal(contextKey: string, content: object): Sealed {
  const own = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const publicKey = createPublicKey({ key: Buffer.from(contextKey, 'base64'), ...SPKI });
  const shared = diffieHellman({ privateKey: own.privateKey, publicKey });
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', createHash('sha256').update(shared).digest(), nonce);
  const data = Buffer.concat([cipher.update(JSON.stringify(content)), cipher.final(), cipher.getAuthTag()]);
  return {
    key: own.publicKey.export(SPKI).toString('base64'),
    nonce: nonce.toString('base64'),
    data: data.toString('base64'),
  };
}
