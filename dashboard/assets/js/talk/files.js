// Has the server make a talk's PowerPoint file or its video, shows how far it has got, and saves it.

import { saveAs } from "../download.js";

export class TalkFiles {
  // `send` takes a message for the server, and says whether it went.
  constructor(notice, send) {
    Object.assign(this, { notice, send, asked: false });
  }

  ask(format) {
    if (this.asked) return;
    this.asked = this.send({ kind: "export", format });
    if (this.asked) this.tell("Starting…", { share: 0 });
    else this.tell("The dashboard cannot be reached, so no file was made.", { failed: true });
  }

  // A new connection knows nothing of a file that the last one was making.
  abandon() {
    if (this.asked) this.tell("The connection was lost, so the file was not saved. Ask for it again.", { failed: true });
    this.asked = false;
  }

  async update({ id, doing, share, error, name, warning }) {
    if (doing) this.tell(`${doing}…`, { share });
    if (!id || !this.asked) return;
    this.asked = false;
    if (error) return this.tell(error, { failed: true });
    const response = await fetch(`/live/file/${id}`, { method: "POST" }).catch(() => null);
    if (!response?.ok) return this.tell(`${name} did not arrive. Ask for it again.`, { failed: true });
    saveAs(await response.blob(), name);
    this.notice.hidden = true;
    if (warning) this.tell(`The file is saved. ${warning}`, { failed: true });
  }

  tell(text, { share, failed = false }) {
    const [words, bar, dismiss] = this.notice.children;
    words.textContent = text;
    bar.value = share ?? 0;
    bar.hidden = failed;
    dismiss.hidden = !failed;
    this.notice.classList.toggle("mg-error", failed);
    this.notice.hidden = false;
  }
}
