import { isKnownCode, type Reason } from './wording';

export { type FailureClass, type Outage, type PublishFailure, type Reason, say, type Terms } from './wording';

export const asText = (text: string | null): Reason | null => (text === null ? null : { code: 'text', text });

const isKnown = (fields: unknown): boolean =>
  typeof fields !== 'object' ||
  fields === null ||
  Object.entries(fields).every(([key, value]) =>
    key === 'code' ? isKnownCode(String(value)) : isKnown(value),
  );

/** A row has its reason in English too, which serves where an older or a newer build wrote it. */
export const storedReason = (row: { reason: string | null; reasonFields: unknown }): Reason | null =>
  row.reasonFields && isKnown(row.reasonFields) ? (row.reasonFields as Reason) : asText(row.reason);
