import js from "@eslint/js";

export default [
  js.configs.recommended,
  // tsc knows the browser's names, and those that the page's scripts share.
  { rules: { "no-undef": "off" } },
  { files: ["page/*.js"], languageOptions: { sourceType: "script" } },
];
