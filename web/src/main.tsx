import "@xyflow/react/dist/style.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/home.css";
import "./styles/editor.css";
import "./styles/canvas.css";
import "./styles/wizard.css";
import "./styles/timeline.css";
import "./styles/run.css";

import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App";

const root = document.getElementById("root");
if (root)
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
