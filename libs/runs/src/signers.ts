/**
 * Signatures that any replica can check and no reader of the database can make. Each process signs with
 * a key of its own, and stores only the public half, which outlives it.
 */
import { createPublicKey, generateKeyPairSync, type KeyObject, randomBytes, sign, verify } from 'node:crypto';
import type { Database } from '@flintwheel/database';

const ID_BYTES = 8;
const SEAL_BYTES = ID_BYTES + 64;
/** A failover or a restore may have taken the row away. */
const STORE_AGAIN_MS = 10_000;

export class Signers {
  readonly #id = randomBytes(ID_BYTES);
  readonly #own = generateKeyPairSync('ed25519');
  readonly #known = new Map<string, KeyObject>();
  #storedAtMs = -Infinity;

  constructor(private readonly db: Database) {}

  /** The signer's id, and its signature of the text. */
  async seal(text: string): Promise<Buffer> {
    await this.storeOwn();
    return Buffer.concat([this.#id, sign(null, Buffer.from(text), this.#own.privateKey)]);
  }

  async hasSealed(seal: Buffer, text: string): Promise<boolean> {
    const key = seal.length === SEAL_BYTES && (await this.keyOf(seal.toString('hex', 0, ID_BYTES)));
    return key ? verify(null, Buffer.from(text), key, seal.subarray(ID_BYTES)) : false;
  }

  async storeOwn(): Promise<void> {
    if (performance.now() - this.#storedAtMs < STORE_AGAIN_MS) return;
    const publicKey = String(this.#own.publicKey.export({ format: 'jwk' }).x);
    await this.db.$executeRaw`
      INSERT INTO attempt_signers (id, public_key) VALUES (${this.#id.toString('hex')}, ${publicKey})
      ON CONFLICT DO NOTHING`;
    this.#storedAtMs = performance.now();
  }

  private async keyOf(id: string): Promise<KeyObject | undefined> {
    const row = !this.#known.has(id) && (await this.db.attemptSigner.findUnique({ where: { id } }));
    if (row) {
      const key = { kty: 'OKP', crv: 'Ed25519', x: row.publicKey };
      this.#known.set(id, createPublicKey({ format: 'jwk', key }));
    }
    return this.#known.get(id);
  }
}
