import { useCallback, useState, useSyncExternalStore } from 'react';
import { useLocation, useNavigate, useSearchParams } from 'react-router';
import { type Search, searchOf } from '../paths';

/** A view keeps all its settings in its address, so that the address can be sent to somebody else. */
export function useAddress() {
  const [search] = useSearchParams();
  const { pathname } = useLocation();
  const navigate = useNavigate();
  const to = (changes: Search) => pathname + searchOf(changes, search);
  const get = (name: string) => search.get(name) ?? undefined;
  const set = (changes: Search) => void navigate(to(changes), { replace: true });
  const oneOf = <Value extends string | number>(name: string, values: readonly Value[]) =>
    values.find((value) => String(value) === search.get(name));
  return {
    search,
    to,
    get,
    set,
    oneOf,
    /** What was typed into a search box, to be found in text that is in lower case. */
    wanted: (name: string) => get(name)?.trim().toLowerCase() ?? '',
    /** The props of a control that shows and changes one setting. */
    text: (name: string) => ({ value: get(name), onChange: (value?: string) => set({ [name]: value }) }),
    choice: <Value extends string | number>(name: string, options: readonly Value[], usual?: Value) => ({
      options,
      value: oneOf(name, options) ?? usual,
      onChange: (value?: Value) => set({ [name]: value }),
    }),
    flag: (name: string) => ({
      checked: search.has(name),
      onChange: (isOn: boolean) => set({ [name]: isOn ? 1 : null }),
    }),
  };
}

let nowMs = Date.now();
const watchers = new Set<() => void>();
setInterval(() => {
  nowMs = Date.now();
  if (!document.hidden) for (const watcher of watchers) watcher();
}, 1000);

function watchClock(watcher: () => void) {
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

/** Text that depends on the time. Its component is drawn again only when the text changes. */
export const useTimely = (describe: (nowMs: number) => string): string =>
  useSyncExternalStore(watchClock, () => describe(nowMs));

/** The width of the element that gets the ref; 0 until it is laid out. */
export function useWidth() {
  const [width, setWidth] = useState(0);
  const ref = useCallback((element: HTMLElement | null) => {
    if (!element) return;
    setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}
