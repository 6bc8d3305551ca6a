// A request to S3 with AWS's Signature Version 4, which spares the stack a whole SDK.
import { createHash, createHmac } from 'node:crypto';
import { S3_REGION, type S3Access } from './s3-access';

const ALGORITHM = 'AWS4-HMAC-SHA256';
const TIMEOUT_MS = 10_000;

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();

/** `path` is `/bucket` or `/bucket/key`, and needs no escaping. */
export async function requestS3(
  { endpoint, accessKey, secretKey }: S3Access,
  method: 'GET' | 'PUT' | 'DELETE',
  path: string,
  body?: string,
): Promise<{ ok: boolean; status: number; text: string }> {
  const url = new URL(path, endpoint);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const bodyHash = sha256(body ?? '');
  const headers = { 'x-amz-content-sha256': bodyHash, 'x-amz-date': time };
  const signed = Object.entries({ host: url.host, ...headers });
  const names = signed.map(([name]) => name).join(';');
  const lines = signed.map(([name, value]) => `${name}:${value}\n`).join('');
  const request = [method, path, '', lines, names, bodyHash].join('\n');
  const scope = [time.slice(0, 8), S3_REGION, 's3', 'aws4_request'];
  const key = scope.reduce(hmac, Buffer.from(`AWS4${secretKey}`));
  const signature = hmac(key, [ALGORITHM, time, scope.join('/'), sha256(request)].join('\n')).toString('hex');
  const credential = [accessKey, ...scope].join('/');
  const authorization = `${ALGORITHM} Credential=${credential}, SignedHeaders=${names}, Signature=${signature}`;
  const response = await fetch(url, {
    method,
    body,
    headers: { ...headers, authorization },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return { ok: response.ok, status: response.status, text: await response.text() };
}
