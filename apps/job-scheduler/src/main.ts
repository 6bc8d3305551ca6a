import { AS_READER } from './pipelines/reader-argument';

// Imported late, so that the process which reads large definitions loads nothing of the service.
async function serve(): Promise<void> {
  const { runService } = await import('@flintwheel/service');
  const { jobScheduler } = await import('./service');
  runService(jobScheduler);
}

void (process.argv[2] === AS_READER ? import('./pipelines/reader-process') : serve());
