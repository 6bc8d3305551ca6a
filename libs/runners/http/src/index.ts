import type { RunnerKind } from '@flintwheel/runner';
import { HttpRunner } from './runner';

export const http: RunnerKind = {
  traits: {
    readError(error) {
      const [headline = ''] = (error ?? '').split('\n', 1);
      return {
        reason: { code: 'failed', failureClass: 'user-error', headline },
        error,
        failureClass: 'user-error',
      };
    },
  },
  open: (context) => new HttpRunner(context),
};
