import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "fixtures"] },
  js.configs.recommended,
  { ignores: ["web/**"], languageOptions: { globals: globals.node } },
  { files: ["web/**", "tests/**"], languageOptions: { globals: globals.browser } },
];
