import { contextSettingProblem } from '@flintwheel/livy';
import { durationSetting, type SettingsOf, wholeNumberSetting } from '@flintwheel/service';
import { z } from 'zod';

const CONF_HINT = 'must be a JSON object of Spark settings, such as {"spark.executor.memory": "4g"}.';

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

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
    }),
  FLINTWHEEL_CONTEXTS_PER_POOL: wholeNumberSetting(1, 1000).default(8),
  FLINTWHEEL_LAUNCH_GRACE: durationSetting('60s'),
  FLINTWHEEL_CONTEXT_START_TIMEOUT: durationSetting('10m'),
  FLINTWHEEL_CONTEXT_SILENCE_TIMEOUT: durationSetting('3m'),
  FLINTWHEEL_CONTEXT_IDLE_TIMEOUT: durationSetting('10m'),
  FLINTWHEEL_CONTEXT_MAX_AGE: durationSetting('1d'),
  FLINTWHEEL_JAR_STORE: z
    .string()
    .regex(
      /^(\/|[a-z][\w+.-]*:\/)/i,
      "must be an absolute folder on Spark's driver, or a URI such as hdfs:///flintwheel/jars.",
    )
    .optional(),
  FLINTWHEEL_JAR_GRACE: durationSetting('30s'),
};

export type ContextSettings = SettingsOf<typeof contextSettings>;
