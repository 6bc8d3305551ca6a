/** The tables of docs/reference/settings.md, from the schemas that the services read their settings with. */
import { z } from 'zod';
import { dataQuality } from '../../apps/data-quality/src/service';
import { heartbeatKeeper } from '../../apps/heartbeat-keeper/src/service';
import { jobScheduler } from '../../apps/job-scheduler/src/service';
import { stateReconciler } from '../../apps/state-reconciler/src/service';
import { commonSettings } from '../../libs/service/src/common-settings';
import { code, paragraphs, table } from './markdown';

type Shape = Record<string, z.ZodType>;

const SERVICES = [jobScheduler, dataQuality, stateReconciler, heartbeatKeeper].map(({ name, settings }) => ({
  name,
  shape: { ...settings, ...commonSettings } as Shape,
}));

/** A key in lower case is a `combinedSetting`, whose variables the page describes by hand. */
const variablesOf = (shape: Shape) => Object.entries(shape).filter(([key]) => key === key.toUpperCase());

const isCommon = (variable: string) => SERVICES.every(({ shape }) => variable in shape);

/** As it is written in the environment: `10s`, and not the milliseconds that it becomes. */
function defaultOf(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodPipe) return defaultOf(schema.in);
  if (schema instanceof z.ZodDefault) return code(String(schema.def.defaultValue));
  return z.safeParse(schema, undefined).success ? '' : 'Required';
}

/** A setting that several services read is described in one of them. */
function descriptionOf(variable: string): string {
  const description = SERVICES.map(({ shape }) => shape[variable]?.description).find(Boolean);
  if (description) return description;
  throw new Error(`The setting ${variable} has no description. End its schema with .describe().`);
}

function section(heading: string, variables: [string, z.ZodType][]): string {
  const rows = variables.map(([name, schema]) => [code(name), defaultOf(schema), descriptionOf(name)]);
  return paragraphs([`## ${heading}`, table(['Variable', 'Default', 'Meaning'], rows)]);
}

export function settingsReference(): string {
  const common = variablesOf(SERVICES[0]?.shape ?? {}).filter(([variable]) => isCommon(variable));
  const own = (shape: Shape) => variablesOf(shape).filter(([variable]) => !isCommon(variable));
  return paragraphs([
    section('Every service', common),
    ...SERVICES.map(({ name, shape }) => section(name, own(shape))),
  ]);
}
