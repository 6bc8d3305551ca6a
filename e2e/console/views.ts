import { DAYS, type Scene } from './scene';

/** Every view of the console in the scene, each with something that only that view shows. */
export const viewsOf = ({ runs }: Scene): [path: string, text: string][] => [
  ['/', 'Job upload is unknown'],
  ['/pipelines', '2 blocked'],
  [`/pipelines/sales?column=${DAYS[2]}&row=FR&until=${DAYS[2]}`, 'Open the run'],
  ['/pipelines/notes', 'Choose a cell to see why'],
  ['/pipelines/sales/runs', 'FileNotFoundError'],
  ['/pipelines/sales/quality', 'failing rows; now each value at least 0, with no row failing'],
  ['/pipelines/sales/definition', 'name: sales'],
  ['/pipelines/sales/definition?against=1', '+          - { rowCount: { min: 100 } }'],
  [`/pipelines/sales/backfill?from=${DAYS[0]}&to=${DAYS[2]}`, '9 partitions, the oldest first'],
  ['/pipelines/sales/history', 'applied version 2'],
  ['/runs', 'Waits for its inputs'],
  [`/runs/${runs[`${DAYS[2]} FR`]}`, 'Failed on 12 of 500 rows'],
  [`/runs/${runs[`${DAYS[2]} NO`]}?find=landing`, '1 of 1 matching line'],
  [`/runs/${runs.report}`, 'Open the input'],
  ['/inputs', '3 stale, 2 blocked'],
  ['/quality', 'Check range(amount) failed'],
  ['/sessions', 'No context is warm'],
  ['/system', 'data-quality is not running'],
  ['/nowhere', 'No such page'],
];
