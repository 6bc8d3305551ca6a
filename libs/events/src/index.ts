export * from './attempt-key';
export * from './cloud-event';
export * from './job-reports';
export * from './job-states';
export * from './lineage';
export * from './quality-verdicts';
export * from './report';
export * from './triggers';
