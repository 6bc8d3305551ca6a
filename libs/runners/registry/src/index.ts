import { http } from '@flintwheel/http';
import { livyBatch } from '@flintwheel/livy-batch';
import { livySql } from '@flintwheel/livy-sql';

/** By kind of job. */
export const RUNNERS = {
  batch: livyBatch,
  sql: livySql,
  http,
};
