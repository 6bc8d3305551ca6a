import { endSignIn, getSystem, listAttention } from '@flintwheel/api';
import { useEffect, useState } from 'react';
import { Link, NavLink } from 'react-router';
import { useApi } from './data';
import { Jump } from './jump';
import logo from './logo.svg';
import { useSession } from './session/context';
import { signOut } from './session/token';
import { formatNumber } from './text';
import { Select } from './ui/controls';
import { State } from './ui/marks';
import { applyTheme, storedTheme, THEMES } from './ui/theme';

const BADGE_EVERY_MS = 10_000;

const PAGES = [
  { label: 'Needs attention', to: '/' },
  { label: 'Pipelines', to: '/pipelines' },
  { label: 'Runs', to: '/runs' },
  { label: 'Inputs', to: '/inputs' },
  { label: 'Quality', to: '/quality' },
  { label: 'Sessions', to: '/sessions' },
  { label: 'System', to: '/system' },
];

function useJumpKey(open: (isOpen: true) => void): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const isTyping = event.target instanceof Element && event.target.matches('input, select, textarea');
      const isAsked =
        (event.key === '/' && !isTyping) || (event.key === 'k' && (event.ctrlKey || event.metaKey));
      if (!isAsked || document.querySelector('dialog[open]')) return;
      event.preventDefault();
      open(true);
    }
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, [open]);
}

export function Sidebar() {
  const { api, me } = useSession();
  const [theme, setTheme] = useState(storedTheme);
  const [isJumping, setJumping] = useState(false);
  useJumpKey(setJumping);
  const attention = useApi(listAttention, { query: {} }, { pace: BADGE_EVERY_MS });
  const system = useApi(getSystem, {}, { pace: BADGE_EVERY_MS });
  const badges: Record<string, [number | undefined, string]> = {
    '/': [attention.data?.groupCount, 'causes'],
    '/system': [system.data?.problems.length, 'problems'],
  };

  return (
    <header className="sidebar">
      <Link className="brand" to="/">
        <img src={logo} alt="" /> Flintwheel
      </Link>
      <button className="button go-to" onClick={() => setJumping(true)}>
        Go to… <kbd>/</kbd>
      </button>
      <nav aria-label="Pages">
        {PAGES.map(({ label, to }) => {
          const [amount = 0, noun] = badges[to] ?? [];
          return (
            <NavLink key={to} to={to} end={to === '/'}>
              {label}{' '}
              {amount > 0 && (
                <span className="badge">
                  {formatNumber(amount)} <span className="unseen">{noun}</span>
                </span>
              )}
            </NavLink>
          );
        })}
      </nav>
      <div className="sidebar-foot">
        <span role="status">
          {system.error ? <State state="failed" label="Not updating" /> : <State state="ok" label="Live" />}
        </span>
        <Select
          label="Theme"
          value={theme}
          options={THEMES}
          onChange={(chosen = 'system') => {
            applyTheme(chosen);
            setTheme(chosen);
          }}
        />
        <span className="who" title={me?.name}>
          {me?.name}
        </span>
        <span className="muted">
          {me && `${me.role} · `}
          <button
            className="link"
            onClick={() => {
              // If this fails, the token still expires.
              api.call(endSignIn, {}).catch(() => undefined);
              signOut();
            }}
          >
            Sign out
          </button>
        </span>
      </div>
      {isJumping && <Jump pages={PAGES} onClose={() => setJumping(false)} />}
    </header>
  );
}
