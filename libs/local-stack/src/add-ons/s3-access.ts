// How clients are told of the stack's S3 server. None may look for a cloud's metadata address.
import { join } from 'node:path';
import type { Properties } from '../files';

export const S3_REGION = 'us-east-1';
export const NO_CLOUD_METADATA = { AWS_EC2_METADATA_DISABLED: 'true' };

export interface S3Access {
  endpoint: string;
  accessKey: string;
  secretKey: string;
}

/** Hadoop's settings, for Spark and the metastore. Uploads wait in `scratch`. */
export function s3aSettings({ endpoint, accessKey, secretKey }: S3Access, scratch: string): Properties {
  return {
    'fs.s3a.endpoint': endpoint,
    'fs.s3a.endpoint.region': S3_REGION,
    'fs.s3a.path.style.access': true,
    'fs.s3a.connection.ssl.enabled': false,
    'fs.s3a.aws.credentials.provider': 'org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider',
    'fs.s3a.access.key': accessKey,
    'fs.s3a.secret.key': secretKey,
    'fs.s3a.buffer.dir': join(scratch, 's3a'),
  };
}

/** The variables that AWS's own tools and libraries read. */
export function awsVariables({ endpoint, accessKey, secretKey }: S3Access): Record<string, string> {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: accessKey,
    AWS_SECRET_ACCESS_KEY: secretKey,
    AWS_REGION: S3_REGION,
    ...NO_CLOUD_METADATA,
  };
}
