import { contextSettingProblem } from '@flintwheel/livy';
import { durationSetting, parseJson, type SettingsOf, wholeNumberSetting } from '@flintwheel/service';
import { z } from 'zod';

const CONF_HINT = 'must be a JSON object of Spark settings, such as {"spark.executor.memory": "4g"}.';

export const contextSettings = {
  FLINTWHEEL_CONTEXT_CONF: z
    .string()
    .default('{}')
    .transform(parseJson)
    .pipe(
      z.record(
        z.string(),
        z.union([z.string(), z.number(), z.boolean()], CONF_HINT).transform(String),
        CONF_HINT,
      ),
    )
    .superRefine((conf, context) => {
      for (const [key, value] of Object.entries(conf)) {
        const problem = contextSettingProblem(key, value);
        if (problem) context.addIssue(`sets ${key}, which ${problem}`);
      }
    })
    .describe('The Spark settings of every context, as a JSON object.'),
  FLINTWHEEL_CONTEXTS_PER_POOL: wholeNumberSetting(1, 1000)
    .default(8)
    .describe('How many contexts may run for one cluster, user and queue.'),
  FLINTWHEEL_LAUNCH_GRACE: durationSetting('60s'),
  FLINTWHEEL_CONTEXT_START_TIMEOUT: durationSetting('10m').describe('How long a context may take to start.'),
  FLINTWHEEL_CONTEXT_SILENCE_TIMEOUT: durationSetting('3m').describe(
    'How long a context may fail to answer before it is replaced.',
  ),
  FLINTWHEEL_CONTEXT_IDLE_TIMEOUT: durationSetting('10m').describe(
    'How long a context with no session is kept.',
  ),
  FLINTWHEEL_CONTEXT_MAX_AGE: durationSetting('1d').describe(
    'The age at which a context stops taking new sessions.',
  ),
  FLINTWHEEL_JAR_STORE: z
    .string()
    .regex(
      /^(\/|[a-z][\w+.-]*:\/)/i,
      "must be an absolute folder on Spark's driver, or a URI such as hdfs:///flintwheel/jars.",
    )
    .optional()
    .describe("Where sessions' jars are kept: a folder on the driver, or a Hadoop URI."),
  FLINTWHEEL_JAR_GRACE: durationSetting('30s').describe(
    'How long a copy of a jar stays once no session needs it.',
  ),
};

export type ContextSettings = SettingsOf<typeof contextSettings>;
