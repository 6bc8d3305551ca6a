import { say } from '@flintwheel/reasons';
import { readSparkError } from '@flintwheel/runner';
import { readLog } from './failures';

const inWords = ({ reason, error, failureClass }) => ({ reason: say(reason), error, failureClass });
const reportedFailure = (error) => inWords(readSparkError(error));
const loggedFailure = (state, log) => inWords(readLog(state, log, false));

const python = (...lines) =>
  ['Traceback (most recent call last):', '  File "job.py", line 3, in <module>', ...lines].join('\n');
const aborted = (reason) =>
  python(
    'py4j.protocol.Py4JJavaError: An error occurred while calling o1.count.',
    `: org.apache.spark.SparkException: Job aborted due to stage failure: ExecutorLostFailure (executor 2 exited) Reason: ${reason}`,
    '\tat org.apache.spark.scheduler.DAGScheduler.abortStage(DAGScheduler.scala:2791)',
  );

describe('a reported failure', () => {
  it.each([
    [python("KeyError: 'country'"), 'user-error', "failed: KeyError: 'country'"],
    [python('jobs.NoRates: none for NO'), 'user-error', 'failed: jobs.NoRates: none for NO'],
    [
      python(
        'KeyError: 1',
        '',
        'During handling, another exception occurred:',
        '',
        python('ValueError: second'),
      ),
      'user-error',
      'failed: ValueError: second',
    ],
    [
      'java.lang.RuntimeException: outer\n\tat a.B.c(B.java:1)\nCaused by: java.io.IOException: root\n\t... 3 more',
      'user-error',
      'failed: java.io.IOException: root',
    ],
    ['The job exited with code 3.', 'user-error', 'failed: The job exited with code 3.'],
    [null, 'user-error', 'failed: it gave no cause'],
    [python('ValueError: ', 'no rates for', 'Norway'), 'user-error', 'failed: ValueError: no rates for'],
    [python('jobs.NoRates: ', '', '  none'), 'user-error', 'failed: jobs.NoRates: none'],
    [
      python("subprocess.CalledProcessError: Command 'curl /container' returned non-zero exit status 52."),
      'user-error',
      /^failed: subprocess.CalledProcessError/,
    ],
    [python('RuntimeError: gzip ended with exit code 137'), 'user-error', /^failed: RuntimeError/],
    [python('    retry_on("OutOfMemoryError", load)', 'KeyError: 1'), 'user-error', 'failed: KeyError: 1'],
    [aborted('Container from a bad node: container_1. Exit status: 52.'), 'out-of-memory', /status: 52/],
    [python('MemoryError'), 'out-of-memory', 'ran out of memory: MemoryError'],
    [python('    except MemoryError:', 'ValueError: x'), 'user-error', 'failed: ValueError: x'],
    [
      aborted('Container killed by YARN for exceeding physical memory limits.'),
      'out-of-memory',
      /^ran out of memory: org.apache/,
    ],
    [
      aborted('The executor with id 2 exited with exit code 137(SIGKILL, possible container OOM).'),
      'out-of-memory',
      /137/,
    ],
    [
      aborted('Container container_1 on host: a was preempted.'),
      'lost-node',
      /^lost a node or was pre-empted: .*preempted/,
    ],
    [aborted('Container released on a *lost* node'), 'lost-node', /lost\* node/],
  ])('%j is %s', (error, failureClass, reason) => {
    expect(reportedFailure(error)).toEqual({
      error,
      failureClass,
      reason: typeof reason === 'string' ? reason : expect.stringMatching(reason),
    });
  });

  it('keeps its reason short', () => {
    expect(reportedFailure(python(`ValueError: ${'x'.repeat(60_000)}`)).reason.length).toBeLessThan(320);
  });
});

describe('a logged failure', () => {
  it('does not blame an executor that Spark replaced', () => {
    const log = [
      '26/12/30 02:00:01 WARN TaskSetManager: Lost task 1.0: ExecutorLostFailure',
      python('ValueError: x'),
    ];
    expect(loggedFailure('dead', log.join('\n'))).toMatchObject({
      failureClass: 'user-error',
      reason: 'failed: ValueError: x',
    });
  });

  it('guesses no class from a log that says nothing', () => {
    expect(loggedFailure('killed', 'stdout: ')).toMatchObject({
      failureClass: null,
      reason: 'failed: Livy reports its batch as killed',
    });
  });
});
