import * as thrift from 'thrift';
import type Int64 from 'node-int64';

// The typings lack these two. Int64's own conversions read a decimal string as hexadecimal, and give
// Infinity past 2^53.
export const { toBigInt: fromWire, fromBigInt: toWire } = thrift as unknown as {
  toBigInt: (value: Int64) => bigint;
  fromBigInt: (value: bigint) => Int64;
};
