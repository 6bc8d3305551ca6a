/** Starts the service's bundle as the reader of large definitions. */
export const AS_READER = '--read-definitions';
