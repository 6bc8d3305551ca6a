export { listAuditEntries, pruneAudit } from './audit-entries';
export { guardApi } from './guard';
export { type MessageEntry, recordMessages, recordRunOfMessage } from './message-entries';
export { NamedTokens } from './named-tokens';
export { SignIn } from './sign-in';
