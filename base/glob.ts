/**
 * Whether all of `text` matches `pattern`, where `*` is any run of characters, slashes included, and `?` is any one.
 * A regular expression would backtrack through every star, where the last one is enough.
 */
export function matchesGlob(pattern: ArrayLike<string>, text: ArrayLike<string>): boolean {
  let inPattern = 0;
  let inText = 0;
  let lastStar: { inPattern: number; inText: number } | undefined;
  while (inText < text.length) {
    const wanted = pattern[inPattern];
    if (wanted === '*') {
      lastStar = { inPattern: ++inPattern, inText };
    } else if (wanted === '?' || wanted === text[inText]) {
      inPattern++;
      inText++;
    } else if (lastStar) {
      inPattern = lastStar.inPattern;
      inText = ++lastStar.inText;
    } else {
      return false;
    }
  }
  while (pattern[inPattern] === '*') inPattern++;
  return inPattern === pattern.length;
}
