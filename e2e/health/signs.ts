// The places where an operator looks for a server that is ill.
import { type ApiClient, getSystem } from '@flintwheel/api';

/** What a service's /readyz and /metrics say of a dependency, such as "down 0" or "up 1". */
export async function signsAt(url: string, token: string, dependency: string): Promise<string> {
  const { dependencies } = await (await fetch(`${url}/readyz`)).json();
  const scrape = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  const line = (await scrape.text())
    .split('\n')
    .find((text) => text.startsWith('flintwheel_dependency_up') && text.includes(`"${dependency}"`));
  return `${dependencies[dependency]} ${line?.split(' ').at(-1)}`;
}

/** The System page and the first page show these. */
export async function problemsAbout(api: ApiClient, dependency: string): Promise<string[]> {
  return (await api.call(getSystem, {})).problems.filter((problem) => problem.startsWith(dependency));
}
