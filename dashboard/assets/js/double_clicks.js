// Some buttons change the page under the pointer: Run again, those that open a dialog, and any whose key starts with
// "once-". The second click of a double click would then press whatever has taken the button's place, which the server
// cannot tell from a click that was meant.

const PRESSED_ONCE = '[class*="st-key-once-"] button, [data-again-run], [data-read-run], [data-correct-run], [data-share], [data-signal], [data-read], [data-act]';

let firstClickCountsAlone = false;

export function dropSecondClick(event) {
  if (event.detail <= 1) {
    firstClickCountsAlone = Boolean(event.target.closest?.(PRESSED_ONCE));
  } else if (firstClickCountsAlone) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}
