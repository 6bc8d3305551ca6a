import { z } from 'zod';
import { cloudEvent } from './cloud-event';

/** Only says where to look: the engine believes the stored verdict. */
export const qualityJudged = cloudEvent(
  'flintwheel.quality.judged',
  z.object({
    runId: z.uuid(),
    job: z.string(),
    attemptId: z.uuid(),
    round: z.int(),
    outcome: z.string(),
    summary: z.string(),
  }),
);
export type QualityJudged = z.infer<typeof qualityJudged>;

/** A round of publishing held rows has its outcome. This too only says where to look. */
export const publicationEnded = cloudEvent(
  'flintwheel.quality.publication-ended',
  qualityJudged.shape.data.omit({ summary: true }),
);
export type PublicationEnded = z.infer<typeof publicationEnded>;

export const qualityEvent = z.discriminatedUnion('type', [qualityJudged, publicationEnded]);
