import { fetchJar } from '@flintwheel/local-stack';

/**
 * The path of the real jar `group:artifact:version`, which is fetched once, without its dependencies.
 * The file is in the user's cache, so a test that deletes or changes a jar must copy it first.
 */
export function mavenJar(coordinates: string): Promise<string> {
  return fetchJar(coordinates, {});
}
