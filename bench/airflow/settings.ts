/** How Airflow is set up. docs/production/performance.md gives the reason for each setting. */

/** No one setting of the scheduler is best for every figure, so each figure gets its own. */
export interface Tuning {
  idleSleepSeconds: number;
  /** A worker may stay taken for 5 s after its task, so even a chain needs several. */
  parallelism: number;
}

export const TUNINGS = {
  hop: { idleSleepSeconds: 0.01, parallelism: 8 },
  throughput: { idleSleepSeconds: 1, parallelism: 64 },
  /** A scheduler that hardly sleeps would take a core from Spark. */
  besideSpark: { idleSleepSeconds: 0.25, parallelism: 8 },
} satisfies Record<string, Tuning>;

/** More than any workload has at once. */
const NO_LIMIT = 10_000;

interface Place {
  home: string;
  databaseUrl: string;
  apiPort: number;
  livyUrl: string;
  secret: string;
}

type Sections = Record<string, Record<string, string | number | boolean>>;

const asVariables = (sections: Sections): Record<string, string> =>
  Object.fromEntries(
    Object.entries(sections).flatMap(([section, options]) =>
      Object.entries(options).map(([name, value]) => [
        `AIRFLOW__${section}__${name}`.toUpperCase(),
        String(value),
      ]),
    ),
  );

export function commonSettings({ home, databaseUrl, apiPort, livyUrl, secret }: Place) {
  const livy = new URL(livyUrl);
  const connection = { conn_type: 'livy', host: `http://${livy.hostname}`, port: Number(livy.port) };
  return {
    AIRFLOW_HOME: home,
    AIRFLOW_CONN_LIVY_DEFAULT: JSON.stringify(connection),
    ...asVariables({
      core: {
        executor: 'LocalExecutor',
        mp_start_method: 'fork',
        load_examples: false,
        dags_are_paused_at_creation: false,
        max_active_runs_per_dag: NO_LIMIT,
        max_active_tasks_per_dag: NO_LIMIT,
        default_pool_task_slot_count: NO_LIMIT,
        hostname_callable: 'socket.gethostname',
      },
      database: {
        sql_alchemy_conn: databaseUrl.replace(/^\w+:/, 'postgresql+psycopg2:'),
        sql_alchemy_pool_size: 40,
        sql_alchemy_pool_pre_ping: false,
      },
      api: { host: '127.0.0.1', port: apiPort, base_url: `http://127.0.0.1:${apiPort}` },
      api_auth: { jwt_secret: secret },
      logging: { logging_level: 'WARNING', uvicorn_logging_level: 'WARNING' },
    }),
  };
}

export const schedulerSettings = ({ idleSleepSeconds, parallelism }: Tuning) =>
  asVariables({
    core: { parallelism, lazy_load_plugins: false, lazy_discover_providers: false },
    scheduler: { scheduler_idle_sleep_time: idleSleepSeconds, max_tis_per_query: 0, use_job_schedule: false },
  });
