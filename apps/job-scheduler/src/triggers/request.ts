import type { HeldRequest } from '@flintwheel/database';
import type { Place } from '@flintwheel/engine';
import type { Params } from '@flintwheel/pipeline';

/** A tick or a message. `scope`, `key` and `place` are its entry in the inbox. */
export type Request = Omit<HeldRequest, 'partitionKey' | 'params' | 'place'> & {
  params: Params;
  place?: Place;
};
