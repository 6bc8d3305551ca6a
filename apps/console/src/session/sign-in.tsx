import { type SubmitEvent, useEffect, useState } from 'react';
import logo from '../logo.svg';
import { Check, Field } from '../ui/controls';
import { Notice, Prose } from '../ui/feedback';
import { findIssuer, goToIssuer } from './issuer';
import { signIn } from './token';

export function SignIn({ problem }: { problem?: string }) {
  const [typed, setTyped] = useState('');
  const [stay, setStay] = useState(false);
  const [misfit, setMisfit] = useState<string>();
  /** Undefined until the service has said. */
  const [issuer, setIssuer] = useState<string | null>();
  const [pastes, setPastes] = useState(false);
  useEffect(() => void findIssuer().then(setIssuer, () => setIssuer(null)), []);
  const byIssuer = issuer && !pastes;

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (byIssuer) return void goToIssuer(stay).catch((error: Error) => setMisfit(error.message));
    // As people copy it: with a header's scheme, or as a line of the env file.
    const token = typed
      .trim()
      .replace(/^(Bearer +|FLINTWHEEL_TOKEN=)/i, '')
      .replace(/^(["'])(.*)\1$/, '$2');
    if (/^[!-~]+$/.test(token)) signIn(token, stay);
    else setMisfit('A token has no spaces and no accents. Copy it again.');
  }

  if (issuer === undefined) return null;
  const trouble = misfit ?? problem;
  return (
    <main className="sign-in">
      <title>Sign in · Flintwheel</title>
      <form className="card padded stack" onSubmit={submit}>
        <h1 className="brand">
          <img src={logo} alt="" /> Flintwheel
        </h1>
        <p className="muted">
          {byIssuer ? (
            `You sign in at ${new URL(issuer).host}, and come back here.`
          ) : (
            <Prose text="Open the link that `flintwheel dev` printed, or paste a token. An admin makes one with `flintwheel tokens create`." />
          )}
        </p>
        {trouble && <Notice tone="failed" text={trouble} />}
        {!byIssuer && (
          <Field
            label="Token"
            type="password"
            autoComplete="off"
            autoFocus
            value={typed}
            onChange={setTyped}
          />
        )}
        <Check label="Stay signed in on this device" checked={stay} onChange={setStay} />
        <button className="button primary">Sign in</button>
        {byIssuer && (
          <button type="button" className="link" onClick={() => setPastes(true)}>
            Use a token instead
          </button>
        )}
      </form>
    </main>
  );
}
