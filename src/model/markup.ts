/** Makes a text safe as the content of an element or a quoted attribute, in HTML or XML. */
export const escapeMarkup = (text: string) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
