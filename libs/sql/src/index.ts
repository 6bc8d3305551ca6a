export { type Cell } from './cells';
export { type Fault, SqlTextError } from './errors';
export { literal, quoteIdentifier, stringLiteral, type SqlValue } from './literals';
export { findMisreading } from './misreadings';
export {
  prepareScript,
  refuseFault,
  refuseGlobalViews,
  type ScriptStatement,
  type SqlValues,
  takeStatements,
} from './script';
export { findMisplacedSecret, type Secrecy, SecretMarks } from './secret-marks';
export { ownStoreClients, storeSchemesOf } from './stores';
export { type Token, tokenize, tokensByStatement } from './tokens';
export { findUnsetVariable, variablesIn } from './variables';
