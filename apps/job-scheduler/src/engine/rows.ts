import type * as Stored from '@flintwheel/database';
import type { Message } from '@flintwheel/messaging';
import type { Params } from '@flintwheel/pipeline';
import type { StoredOutput } from '@flintwheel/runs';

/** A one-row SQL job's result. */
export type Output = StoredOutput;

/** Where Kafka holds a message. */
export type Place = Pick<Message, 'topic' | 'partition' | 'offset'>;

export type RunRow = Omit<Stored.Run, 'params'> & { params: Params };
export type JobRow = Omit<Stored.Job, 'output'> & { output: Output | null };
export type AttemptRow = Stored.Attempt;
export type PartitionRow = Omit<Stored.Partition, 'params' | 'stale'> & { params: Params };
export type InputRow = Omit<Stored.RunInput, 'params' | 'pending'> & { params: Params };
export type InboxRow = Pick<Stored.InboxEntry, 'scope' | 'key' | 'runId'> & Partial<Place>;
export type AlertRow = Omit<Stored.Alert, 'id' | 'params' | 'tries' | 'retryAt'> & { params: Params };
export type TurnRow = Omit<Stored.QueueTurn, 'turn'>;
export type TimerRow = Omit<Stored.Timer, 'payload'> & { payload: object };

export interface JobKey {
  runId: string;
  name: string;
}

export interface PartitionKey {
  pipeline: string;
  key: string;
}

/** What the other services have stored about an attempt. The engine believes these, not their events. */
export interface Facts {
  attemptId: string;
  batch: { state: Stored.BatchState; appId: string | null; logTail: string | null } | null;
  /** Null for a job that has never checked in, as none does without the kit or with an older one. */
  checkIn: Pick<Stored.CheckIn, 'state' | 'outlived'> | null;
  audit: { outcome: Stored.AuditOutcome | null; reason: string | null } | null;
  /** The latest round's. */
  verdict: { round: number; passed: boolean; summary: string } | null;
}
