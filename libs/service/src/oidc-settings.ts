import type { Role } from '@flintwheel/api/endpoint';
import { DURATION_HINT, parseDurationMs } from '@flintwheel/duration';
import type { Environment } from './environment';
import { SettingsError } from './settings-error';
import { isLoopback } from './loopback';

const PREFIX = 'FLINTWHEEL_OIDC_';
const NAMES = [
  'ISSUER',
  'AUDIENCE',
  'NAME_CLAIM',
  'ROLES_CLAIM',
  'VIEWERS',
  'OPERATORS',
  'ADMINS',
  'CLIENT_ID',
  'CLIENT_SECRET',
  'SCOPES',
  'SIGN_IN_LASTS',
] as const;

export interface OidcSettings {
  /** Exactly as tokens give it in `iss`. */
  issuer: string;
  audiences: string[];
  nameClaim: string;
  rolesClaim: string;
  /** The values of the roles claim that give each role. */
  grants: Record<Role, string[]>;
  /** As which the console signs people in. */
  client: { id: string; secret?: string; scopes: string; lastsMs: number };
}

function isIssuerUrl(text: string): boolean {
  if (!/^https?:\/\/[^\s?#@]+$/.test(text) || !URL.canParse(text)) return false;
  // Whoever can alter the keys on their way can make admin tokens.
  return text.startsWith('https:') || isLoopback(text);
}

/** Undefined if none of the variables is set. */
export function readOidcSettings(environment: Environment): OidcSettings | undefined {
  const text = (name: (typeof NAMES)[number]) => environment[PREFIX + name]?.trim() || undefined;
  const list = (name: (typeof NAMES)[number]) => (text(name) ?? '').split(/\s*,\s*/).filter(Boolean);
  if (!NAMES.some(text)) return undefined;

  const issuer = text('ISSUER') ?? '';
  const audiences = list('AUDIENCE');
  const grants = { viewer: list('VIEWERS'), operator: list('OPERATORS'), admin: list('ADMINS') };
  const lastsMs = parseDurationMs(text('SIGN_IN_LASTS') ?? '12h');
  const problems = [
    !lastsMs && `${PREFIX}SIGN_IN_LASTS is no duration. ${DURATION_HINT}`,
    !isIssuerUrl(issuer) &&
      `${PREFIX}ISSUER must be the https:// URL that the tokens give as \`iss\`. http:// is for loopback only.`,
    audiences.length === 0 &&
      `${PREFIX}AUDIENCE is not set. Set it to the \`aud\` of the tokens that are meant for Flintwheel.`,
    Object.values(grants).flat().length === 0 &&
      `${PREFIX}VIEWERS, ${PREFIX}OPERATORS or ${PREFIX}ADMINS must list the values of the roles claim that give that role.`,
  ].filter((problem) => problem !== false);
  if (problems.length > 0) throw new SettingsError(problems);
  return {
    issuer,
    audiences,
    nameClaim: text('NAME_CLAIM') ?? 'sub',
    rolesClaim: text('ROLES_CLAIM') ?? 'roles',
    grants,
    client: {
      id: text('CLIENT_ID') ?? audiences[0] ?? '',
      secret: text('CLIENT_SECRET'),
      scopes: [...new Set(['openid', ...(text('SCOPES') ?? 'profile email').split(/[\s,]+/)])].join(' '),
      lastsMs: lastsMs ?? 0,
    },
  };
}
