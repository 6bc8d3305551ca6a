import { type Assignment, readBundle } from './read-bundle';

process.on('message', (assignment: Assignment) => process.send?.(readBundle(assignment)));
