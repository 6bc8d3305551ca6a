import { type SubmitEvent, useState } from 'react';
import logo from '../logo.svg';
import { Check, Field } from '../ui/controls';
import { Notice, Prose } from '../ui/feedback';
import { signIn } from './token';

export function SignIn({ problem }: { problem?: string }) {
  const [typed, setTyped] = useState('');
  const [stay, setStay] = useState(false);
  const [misfit, setMisfit] = useState<string>();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    // As people copy it: with a header's scheme, or as a line of the env file.
    const token = typed
      .trim()
      .replace(/^(Bearer +|FLINTWHEEL_TOKEN=)/i, '')
      .replace(/^(["'])(.*)\1$/, '$2');
    if (/^[!-~]+$/.test(token)) signIn(token, stay);
    else setMisfit('A token has no spaces and no accents. Copy it again.');
  }

  const trouble = misfit ?? problem;
  return (
    <main className="sign-in">
      <title>Sign in · Flintwheel</title>
      <form className="card padded stack" onSubmit={submit}>
        <h1 className="brand">
          <img src={logo} alt="" /> Flintwheel
        </h1>
        <p className="muted">
          <Prose text="Open the link that `flintwheel dev` printed, or paste a token. An admin makes one with `flintwheel tokens create`." />
        </p>
        {trouble && <Notice tone="failed" text={trouble} />}
        <Field label="Token" type="password" autoComplete="off" autoFocus value={typed} onChange={setTyped} />
        <Check label="Stay signed in on this device" checked={stay} onChange={setStay} />
        <button className="button primary">Sign in</button>
      </form>
    </main>
  );
}
