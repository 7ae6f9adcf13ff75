/** A value that a reload replaces, and the objects that follow it. Reading one costs no more than reading any object. */
export class Live<Value> {
  readonly #listeners: ((now: Value, before: Value) => void)[] = [];
  #current: Value;

  constructor(first: Value) {
    this.#current = first;
  }

  get current(): Value {
    return this.#current;
  }

  /**
   * An object that always holds what `derive` makes of the current value. Whoever is given it must read its fields at
   * each use: a copy stays as it was. `derive` must not fail.
   */
  view<View extends object>(derive: (now: Value) => View): View {
    const view = { ...derive(this.#current) };
    this.onChange((now) => {
      const next = derive(now);
      for (const key of Object.keys(view)) if (!(key in next)) Reflect.deleteProperty(view, key);
      Object.assign(view, next);
    });
    return view;
  }

  /** Listeners and views are served in the order in which they came. */
  onChange(listener: (now: Value, before: Value) => void): void {
    this.#listeners.push(listener);
  }

  /** In one turn of the event loop, so that no request sees a part of the change. */
  replace(next: Value): void {
    const before = this.#current;
    this.#current = next;
    for (const listener of this.#listeners) listener(next, before);
  }
}
