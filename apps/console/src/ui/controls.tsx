import { type ComponentProps, useState } from 'react';
import { plain } from '../text';

interface SelectProps<Value> {
  label: string;
  value: Value | undefined;
  options: readonly Value[];
  /** The wording of the choice of none, if there is that choice. */
  none?: string;
  describe?: (value: Value) => string;
  onChange: (value: Value | undefined) => void;
}

/** Options go by position, since a parameter's value may be any text, the empty one too. */
export function Select<Value extends string | number>(props: SelectProps<Value>) {
  const { label, value, none, describe = String, onChange } = props;
  const options =
    value === undefined || props.options.includes(value) ? props.options : [...props.options, value];
  return (
    <label className="inline-field">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value === undefined ? -1 : options.indexOf(value)}
        onChange={(event) => onChange(options[Number(event.target.value)])}
      >
        {none !== undefined && <option value={-1}>{none}</option>}
        {options.map((option, index) => (
          <option key={option} value={index}>
            {plain(describe(option))}
          </option>
        ))}
      </select>
    </label>
  );
}

interface SearchProps {
  label: string;
  value: string | undefined;
  onChange: (value: string | undefined) => void;
  onEnter?: (backwards: boolean) => void;
}

export const SearchBox = ({ label, value = '', onChange, onEnter }: SearchProps) => (
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    maxLength={200}
    value={value}
    onChange={(event) => onChange(event.target.value || undefined)}
    onKeyDown={(event) => event.key === 'Enter' && onEnter?.(event.shiftKey)}
  />
);

type FieldProps = Omit<ComponentProps<'input'>, 'onChange'> & {
  label: string;
  onChange: (text: string) => void;
};

/** By default, a value that a form cannot do without. */
export const Field = ({ label, onChange, ...input }: FieldProps) => (
  <label className="field">
    {label}
    <input required {...input} onChange={(event) => onChange(event.target.value)} />
  </label>
);

/** For text that means nothing while half typed, such as a date. It counts on Enter, or on leaving. */
export function LateInput({ label, value = '', hint, onChange }: SearchProps & { hint?: string }) {
  const [draft, setDraft] = useState<string>();
  const commit = () => {
    if (draft !== undefined) onChange(draft.trim() || undefined);
    setDraft(undefined);
  };
  return (
    <label className="inline-field">
      <span>{label}</span>
      <input
        size={Math.max(10, (draft ?? value).length, hint?.length ?? 0)}
        placeholder={hint}
        value={draft ?? value}
        onChange={(event) => setDraft(event.target.value)}
        onBlur={commit}
        onKeyDown={(event) => event.key === 'Enter' && commit()}
      />
    </label>
  );
}

/** Any text is a value, so each has a line of its own. They count on leaving. */
export function LateLines({
  label,
  values,
  onChange,
}: {
  label: string;
  values: string[];
  onChange: (values: string[]) => void;
}) {
  const [draft, setDraft] = useState<string>();
  const commit = () => {
    const lines = draft?.split('\n').map((line) => line.replace(/,\s*$/, '').trim());
    if (lines) onChange([...new Set(lines.filter(Boolean))]);
    setDraft(undefined);
  };
  return (
    <label className="field">
      {label}
      <textarea
        rows={3}
        value={draft ?? values.join('\n')}
        onChange={(event) => setDraft(event.target.value)}
        onBlur={commit}
      />
    </label>
  );
}

interface CheckProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export const Check = ({ label, checked, onChange }: CheckProps) => (
  <label className="choice">
    <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
    {label}
  </label>
);
