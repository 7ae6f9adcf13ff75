/** A text kept by the browser. Where storage is blocked or full, it lasts as long as the page. */
export function remembered(storage: 'localStorage' | 'sessionStorage', key: string) {
  let unsaved: string | undefined;
  return {
    name: key,
    get(): string {
      try {
        return unsaved ?? window[storage].getItem(key) ?? '';
      } catch {
        return '';
      }
    },
    set(value: string): void {
      try {
        window[storage].removeItem(key);
        if (value) window[storage].setItem(key, value);
        unsaved = undefined;
      } catch {
        unsaved = value;
      }
    },
  };
}
