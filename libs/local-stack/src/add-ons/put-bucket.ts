// The stack's one request to S3, signed with AWS's Signature Version 4, which spares the stack a whole SDK.
import { createHash, createHmac } from 'node:crypto';
import { S3_REGION, type S3Access } from './s3-access';

const ALGORITHM = 'AWS4-HMAC-SHA256';
const TIMEOUT_MS = 10_000;

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();

/** Asks for a new bucket, and gives the reply's HTTP status. */
export async function putBucket(
  { endpoint, accessKey, secretKey }: S3Access,
  bucket: string,
): Promise<number> {
  const url = new URL(`/${bucket}`, endpoint);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const bodyHash = sha256('');
  const headers = { 'x-amz-content-sha256': bodyHash, 'x-amz-date': time };
  const signed = Object.entries({ host: url.host, ...headers });
  const names = signed.map(([name]) => name).join(';');
  const lines = signed.map(([name, value]) => `${name}:${value}\n`).join('');
  const request = ['PUT', url.pathname, '', lines, names, bodyHash].join('\n');
  const scope = [time.slice(0, 8), S3_REGION, 's3', 'aws4_request'];
  const key = scope.reduce(hmac, Buffer.from(`AWS4${secretKey}`));
  const signature = hmac(key, [ALGORITHM, time, scope.join('/'), sha256(request)].join('\n')).toString('hex');
  const credential = [accessKey, ...scope].join('/');
  const authorization = `${ALGORITHM} Credential=${credential}, SignedHeaders=${names}, Signature=${signature}`;
  const response = await fetch(url, {
    method: 'PUT',
    headers: { ...headers, authorization },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.arrayBuffer();
  return response.status;
}
