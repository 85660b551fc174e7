// The component for the conversation on a run's page.

import { ConversationPanel } from "./conversation_panel.js";
import { component } from "./streamlit.js";

class Conversation {
  constructor(root) {
    this.panel = new ConversationPanel(root, (id) => `run?id=${id}`);
  }

  show({ run }) {
    this.panel.open(new URLSearchParams({ id: run }).toString());
  }

  close() {
    this.panel.connection.close();
  }
}

export default component(".mg-conversation", Conversation);
