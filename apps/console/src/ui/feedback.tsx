/** What a view shows in place of its data, or above it. Each says what to do next. */
import { ApiError } from '@flintwheel/api';
import type { UseQueryResult } from '@tanstack/react-query';
import { Component, type ReactNode } from 'react';
import { formatInstant, plain } from '../text';
import { lookOf, Mark } from './marks';

/** The API's messages put commands between backticks. */
export const Prose = ({ text }: { text: string }) =>
  plain(text)
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));

export const Notice = ({ tone, text, children }: { tone: string; text: string; children?: ReactNode }) => (
  <div className={`notice ${lookOf(tone)}`} role={tone === 'failed' ? 'alert' : 'status'}>
    <Mark state={tone} />
    <p>
      <Prose text={text} />
    </p>
    {children}
  </div>
);

export const Warnings = ({ texts }: { texts: string[] }) =>
  texts.map((text) => <Notice key={text} tone="blocked" text={text} />);

export const Empty = ({ title, text, children }: { title: string; text: string; children?: ReactNode }) => (
  <div className="empty">
    <strong>{title}</strong>
    <p>
      <Prose text={text} />
    </p>
    {children}
  </div>
);

export const Loading = ({ what }: { what: string }) => (
  <div className="empty loading" role="status">
    <span>Loading {what}…</span>
    <p className="if-slow">
      This takes longer than it should. The System page shows whether Postgres answers.
    </p>
  </div>
);

const mayPass = (error: Error) =>
  !(error instanceof ApiError) || error.passing || error.problem?.status === 500;

export interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  what: string;
  children: (data: Data) => ReactNode;
}

/** In an outage the last answer stays, and says how old it is. */
export function Loaded<Data>({ query, what, children }: LoadedProps<Data>) {
  const { data, error, dataUpdatedAt, refetch } = query;
  const since = data === undefined ? '' : `Not updated since ${formatInstant(dataUpdatedAt)}. `;
  return (
    <>
      {error && (
        <Notice tone="failed" text={since + error.message}>
          {mayPass(error) && (
            <button type="button" className="button" onClick={() => void refetch()}>
              Try again
            </button>
          )}
        </Notice>
      )}
      {data === undefined ? !error && <Loading what={what} /> : children(data)}
    </>
  );
}

/** Also catches the loss of a script, whose name changes when the scheduler is upgraded. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Notice tone="failed" text={`This view could not be shown: ${this.state.error.message}`}>
        <button className="button" onClick={() => location.reload()}>
          Load the page again
        </button>
      </Notice>
    );
  }
}
