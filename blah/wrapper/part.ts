/** What a feature adds to the wrapper of a job that uses it. */
export interface WrapperPart {
  /** Each is set as `crema_NAME`; true is `yes`, and false is empty. */
  readonly variables?: Readonly<Record<string, string | boolean | undefined>>;
  /** The lines of each function `crema_NAME`. */
  readonly functions?: Readonly<Record<string, readonly string[] | undefined>>;
  /** It follows the common parts, and so can replace their functions. */
  readonly shell: string;
}
