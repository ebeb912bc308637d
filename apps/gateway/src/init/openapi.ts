import { isObject, Refusal } from '#hacp';
import { baseUrl } from '../config/fields.js';
import { decodeSegment } from '../http/paths.js';
import { stepsOf } from '../mapping/index.js';

type Node = Record<string, unknown>;

const METHODS = ['get', 'post', 'put', 'patch', 'delete'];
const MAX_REFERENCES = 16;

export interface Field {
  name: string;
  /** `path`, `query`, `header`, or `body` for a member at the top of a JSON body. */
  place: string;
  type: string;
}

export interface Operation {
  method: string;
  /** With its parameters in braces. */
  path: string;
  id: string;
  summary: string;
  fields: Field[];
  body: 'none' | 'object' | 'list' | 'not JSON';
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The little that a config needs from an OpenAPI 3 or Swagger 2 document. Only references within it are followed. */
export class OpenApi {
  private readonly root: Node;

  constructor(document: unknown) {
    if (!isObject(document) || !(document.openapi ?? document.swagger))
      throw new Refusal(
        'CANNOT_READ',
        'that is not an OpenAPI document: it has no member openapi or swagger',
      );
    this.root = document;
  }

  /** The API's address. One that is relative is known only if the document came from a URL. */
  server(from?: URL): string | undefined {
    const { servers, schemes, host, basePath } = this.root;
    const { url, variables } = this.at(listOf(servers)[0]);
    const given = host
      ? `${textOf(listOf(schemes)[0]) || 'https'}://${textOf(host)}${textOf(basePath)}`
      : textOf(url ?? basePath).replace(/\{([^{}]*)\}/g, (_, name: string) =>
          String(this.at(this.at(variables)[name]).default),
        );
    return baseUrl.safeParse(URL.parse(given || '/', from?.href)?.href).data;
  }

  *operations(): Generator<Operation> {
    for (const [path, item] of Object.entries(this.at(this.root.paths))) {
      if (!path.startsWith('/')) continue;
      const { parameters, ...members } = this.at(item);
      for (const method of METHODS.filter((each) => each in members))
        yield this.operation(method, path, this.at(members[method]), listOf(parameters));
    }
  }

  private operation(method: string, path: string, node: Node, inherited: unknown[]): Operation {
    const parameters = [...inherited, ...listOf(node.parameters)].map((each) => this.at(each));
    const contents = Object.entries(this.at(this.at(node.requestBody).content));
    const json =
      contents.find(([type]) => /json|^\*\/\*/.test(type))?.[1] ??
      parameters.find((each) => each.in === 'body');
    const schema = this.at(this.at(json).schema);
    const isForm = contents.length > 0 || parameters.some((each) => each.in === 'formData');
    const members = [schema, ...listOf(schema.allOf)].flatMap((part) =>
      Object.entries(this.at(this.at(part).properties)),
    );
    return {
      method: method.toUpperCase(),
      path,
      id: textOf(node.operationId),
      summary: textOf(node.summary) || textOf(node.description),
      fields: [
        ...parameters
          .filter((each) => each.in !== 'body')
          .map((each) => ({
            name: textOf(each.name),
            place: textOf(each.in),
            type: this.typeOf(each.schema ?? each),
          })),
        ...members.map(([name, member]) => ({ name, place: 'body', type: this.typeOf(member) })),
      ],
      body: json ? (this.typeOf(schema) === 'array' ? 'list' : 'object') : isForm ? 'not JSON' : 'none',
    };
  }

  private typeOf(schema: unknown): string {
    const { type, format, properties } = this.at(schema);
    return format === 'uuid'
      ? format
      : textOf([type].flat().find((each) => each !== 'null')) || (properties ? 'object' : '');
  }

  /** The object that a node is or refers to. Anything else counts as empty. */
  private at(node: unknown): Node {
    for (let hops = 0; isObject(node) && typeof node.$ref === 'string'; hops++) {
      const pointer =
        hops < MAX_REFERENCES && node.$ref.startsWith('#/') && decodeSegment(node.$ref.slice(1));
      node = pointer ? resolve(this.root, pointer) : undefined;
    }
    return isObject(node) ? node : {};
  }
}

const resolve = (root: Node, pointer: string): unknown =>
  stepsOf(pointer).reduce<unknown>((node, step) => (Object(node) as Node)[step], root);
