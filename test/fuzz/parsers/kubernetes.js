import { additionsOf } from '../../../dist/blah/kubernetes/directives.js';
import { parseQuantity } from '../../../dist/blah/kubernetes/quantity.js';
import { ofText } from './kinds.js';

export const KUBERNETES = {
  'Kubernetes: directives': ofText(
    (text) => additionsOf(text.split('\n'), 'invalid-config'),
    'priorityClassName: grid\nlabels: {a: b}\ntolerations: [{key: a, operator: Exists}]',
  ),
  'Kubernetes: quantities': ofText((text) => text.split(' ').map(parseQuantity), '7910m 16Gi 1.5e3 1k'),
};
